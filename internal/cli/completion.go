package cli

import (
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

func init() { register(completionCommand) }

func completionCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "completion (bash | zsh | fish)",
		GroupID: groupHelp,
		Short:   "Print a shell's completion script",
		Long: `Print the script that completes commands, options, agents and abilities after
"git loopengine". It works through the shell's completion for git.`,
		Example: `  eval "$(git loopengine completion bash)"    # in ~/.bashrc
  eval "$(git loopengine completion zsh)"     # in ~/.zshrc, after compinit
  git loopengine completion fish | source     # in ~/.config/fish/config.fish`,
		ValidArgs: []string{"bash", "zsh", "fish"},
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) != 1 || !slices.Contains(cmd.ValidArgs, args[0]) {
				return usage("name one shell: " + strings.Join(cmd.ValidArgs, ", "))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			script, err := completionScript(cmd.Root(), args[0])
			if err == nil {
				_, err = io.WriteString(a.stdout, script)
			}
			return err
		},
	}
}

// bashAfterGit hands cobra's functions the words from "loopengine" on.
const bashAfterGit = `
# git's completion calls this, with words, cword and cur set.
_git_loopengine()
{
    local at=${__git_cmd_idx:-1} out directive
    local words=(git-loopengine "${words[@]:at+1}") cword=$((cword - at))
    compopt +o nospace +o bashdefault 2>/dev/null
    __git-loopengine_get_completion_results
    __git-loopengine_process_completion_results
}
`

// fishAfterGit does what fish's completion for git fails to do in version 3.6.0. It must be read when fish starts.
const fishAfterGit = `
complete -c git -f -n '__fish_git_using_command loopengine' -a '(__fish_git_complete_custom_command loopengine)'
`

// completionScript returns cobra's script for git-loopengine, fitted to be called by the completion for git.
func completionScript(root *cobra.Command, shell string) (string, error) {
	var script strings.Builder
	switch shell {
	case "bash":
		err := root.GenBashCompletionV2(&script, false)
		return script.String() + bashAfterGit, err
	case "zsh":
		// After git, the first word is "loopengine", which is no program.
		err := root.GenZshCompletion(&script)
		return strings.Replace(script.String(), "${words[1]} __complete", root.Name()+" __complete", 1), err
	default:
		err := root.GenFishCompletion(&script, true)
		return script.String() + fishAfterGit, err
	}
}
