# What the support agent may do.
default_decision: deny
rules:
  - name: hours-ok
    scope: "*/*"
    tool: opening_hours
    decision: allow
