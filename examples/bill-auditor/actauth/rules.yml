# correct_bill has no rule here, so it is installed with `ask`.
- { name: audit-bill, scope: "*/*", tool: audit_bill, decision: allow }
