- name: get-order-ok
  scope: "*/*"
  tool: get_order
  decision: allow
- name: refund-order-ask
  scope: "*/*"
  tool: refund_order
  decision: ask
- name: refund-order-staging
  scope: "*/staging"
  tool: refund_order
  decision: allow
- name: track-parcel-ok
  scope: "*/*"
  tool: track_parcel
  decision: allow
