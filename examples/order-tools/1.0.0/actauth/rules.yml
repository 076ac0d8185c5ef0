- name: get-order-ok
  scope: "*/*"
  tool: get_order
  decision: allow
- name: refund-order-ask
  scope: "*/*"
  tool: refund_order
  decision: ask
