import type { AgentConfig } from 'loopengine'

export const config: AgentConfig = {
  name: 'support',
  systemPrompt: 'You answer the customers of a small shop. Be brief and kind.',
  model: { provider: 'anthropic', model: 'claude-sonnet-5' },
}
