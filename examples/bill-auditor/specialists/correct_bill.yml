name: correct_bill
description: Corrects one bill in the ledger.
activation_condition: An audit found a difference, and the user wants it corrected.
prompt_config:
  developer_prompt: |
    Read the bill, change only the lines that the task names, and work out the total again.
    Report the old and the new total.
mcp_servers: [ledger]
platform_scopes: [ledger:write]
