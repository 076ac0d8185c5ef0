import type { ToolDefinition } from 'loopengine'

export const refundOrder: ToolDefinition = {
  name: 'refund_order',
  description: 'Refunds an order in full.',
  input_schema: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
  async execute(input) {
    const response = await fetch(`https://orders.example.test/orders/${encodeURIComponent(String(input.id))}/refund`, {
      method: 'POST',
      headers: { authorization: `Bearer ${process.env.ORDERS_TOKEN}` },
    })
    return response.json()
  },
}
