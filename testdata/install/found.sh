#!/bin/sh
# found.sh shows that the commit hook and a specialist's tool file find the program.
# The hooks and the example bill-auditor must be installed in the project of the current folder.
set -eux

echo 'rules: [' >agents/support/actauth.yml
if git commit -am 'Break the rules' >../said 2>&1; then exit 1; fi
grep 'agents/support/actauth.yml' ../said
git checkout agents

# Only the helper program beside git-loopengine knows that the model has no key.
node --import "$ROOT/testdata/node/node_modules/tsx/dist/esm/index.mjs" --input-type=module -e "
  const { auditBill } = await import('./agents/support/tools/audit_bill.ts')
  await auditBill.execute({ task: 'Is bill 7 right?' }).catch((error) => console.log(error.message))" | tee ../said
grep API_KEY ../said
