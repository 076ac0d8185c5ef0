name: audit_bill
description: Checks one bill against the ledger and reports each difference.
activation_condition: A customer doubts a bill, or a bill looks wrong.
prompt_config:
  developer_prompt: |
    Find the bill and the price list in the ledger. Work out every line and the total again.
    Report each difference with the amount charged and the amount due, or say that the bill is right.
    If you cannot read the ledger, say so and do not guess.
mcp_servers: [ledger]
platform_scopes: [ledger:read]
