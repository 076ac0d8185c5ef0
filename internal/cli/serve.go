package cli

import (
	"github.com/spf13/cobra"

	"git-loopengine/internal/runner/launch"
)

func init() { register(serveCommand) }

func serveCommand(a *app) *cobra.Command {
	request := launch.Request{Serve: &launch.Serve{}}
	cmd := &cobra.Command{
		Use:     "serve",
		GroupID: groupSpecialists,
		Short:   "Offer an agent's specialists and memory to an MCP host, on stdio",
		Long: `Offer an agent's specialists and memory to an MCP host, on standard input and output.

Specialists and memory are tools. Domains are prompts, which only the host's user
picks. Grants and rules are read again for each call.`,
		Example: `  git loopengine serve --agent support --domain billing`,
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			return launchRuntime(cmd, request, request.Serve.Domain)
		},
	}
	runtimeFlags(a, cmd, &request)
	cmd.Flags().StringVar(&request.Serve.Domain, "domain", "", "start with the domain of this `name` turned on")
	return cmd
}
