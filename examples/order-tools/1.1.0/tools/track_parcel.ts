import type { ToolDefinition } from 'loopengine'

export const trackParcel: ToolDefinition = {
  name: 'track_parcel',
  description: 'Says where a parcel is.',
  input_schema: { type: 'object', properties: { code: { type: 'string' } }, required: ['code'] },
  async execute(input) {
    const response = await fetch(`https://parcels.example.test/track/${encodeURIComponent(String(input.code))}`)
    return response.json()
  },
}
