name: billing
description: Read the ledger directly, and correct bills.
prompt_config:
  developer_prompt_addon: Have audit_bill check a bill before correct_bill changes it. Quote amounts with their currency.
specialists: [correct_bill]
mcp_servers: [ledger]
platform_scopes: [ledger:read]
