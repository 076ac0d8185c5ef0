import type { ToolDefinition } from 'loopengine'

const TIMEOUT_MS = 5000

export const getOrder: ToolDefinition = {
  name: 'get_order',
  description: 'Looks up an order by its number.',
  input_schema: { type: 'object', properties: { id: { type: 'string' } }, required: ['id'] },
  async execute(input) {
    const response = await fetch(`https://orders.example.test/orders/${encodeURIComponent(String(input.id))}`, {
      headers: { authorization: `Bearer ${process.env.ORDERS_TOKEN}` },
      signal: AbortSignal.timeout(TIMEOUT_MS),
    })
    return response.json()
  },
}
