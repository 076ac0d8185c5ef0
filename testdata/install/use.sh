#!/bin/sh
# use.sh EXAMPLES uses the `git loopengine` on PATH in the project of the current folder.
set -eux
test "$(git loopengine --version)" = 'git loopengine version 9.8.7'

git loopengine add "$1/order-tools/1.0.0"
echo '// mine' >>agents/support/tools/get_order.ts
git commit -q -am 'Edit by hand'
git loopengine upgrade @acme/order-tools --spec "$1/order-tools/1.1.0"
grep '// mine' agents/support/tools/get_order.ts
test -f agents/support/tools/track_parcel.ts
git loopengine remove @acme/order-tools --force
test ! -e agents/support/tools/get_order.ts

# The status of a refusal comes through.
git loopengine remove @acme/order-tools || status=$?
test "$status" = 1
