package cli

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/ability/agent"
	"git-loopengine/internal/runner/launch"
	"git-loopengine/internal/runner/memory"
	"git-loopengine/internal/runner/tool"
)

func init() { register(memoryCommand) }

func memoryCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "memory",
		GroupID: groupSpecialists,
		Short:   "Read and change the memory that an agent and its specialists share",
		Long: `Read and change the memory that an agent and its specialists share.

It is kept in the agent's .loopengine/memory/, which git does not track.
Each tenant has its own.`,
		Example: `  git loopengine memory recall`,
		Args:    onlySubcommands,
		RunE:    needsSubcommand,
	}
	recall := memoryAction(a, &cobra.Command{
		Use:     "recall [<word>...]",
		Short:   "List the facts that hold every word, newest first",
		Example: `  git loopengine memory recall tax --agent support`,
	}, a.recall)
	a.jsonFlag(recall)
	cmd.AddCommand(recall, memoryChange(a, &cobra.Command{
		Use:     "save <fact>",
		Short:   "Save a fact",
		Example: `  git loopengine memory save "Tax is 20%" --category billing`,
	}, memory.Store.Save, "Saved"), memoryChange(a, &cobra.Command{
		Use:     "forget <fact>",
		Short:   "Remove the fact that has exactly this text",
		Example: `  git loopengine memory forget "Tax is 20%"`,
	}, memory.Store.Forget, "Forgot"))
	return cmd
}

// memoryChange completes save or forget.
func memoryChange(
	a *app, cmd *cobra.Command, change func(memory.Store, context.Context, string, string) error, done string,
) *cobra.Command {
	var dryRun bool
	dryRunFlag(cmd, &dryRun)
	return memoryAction(a, cmd, func(store memory.Store, category, fact string) (err error) {
		apply := func(store memory.Store) error { return change(store, a.ctx, category, fact) }
		switch {
		case fact == "":
			return usage("missing <fact>")
		case dryRun:
			done, err = "Would "+cmd.Name(), store.Try(a.ctx, apply)
		default:
			err = apply(store)
		}
		if err == nil {
			a.say("%s the fact.", done)
			a.noteDryRun(dryRun)
		}
		return err
	})
}

func memoryAction(
	a *app, cmd *cobra.Command, act func(store memory.Store, category, words string) error,
) *cobra.Command {
	var agentID, category, tenant string
	var fromTool bool
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		projectDir, found, err := locateAgent(agentID, "")
		if err != nil {
			return err
		}
		if fromTool && !cmd.Flags().Changed("tenant") {
			tenant = ""
		}
		if fromTool {
			tenant = launch.TenantOfTool(projectDir, found, tenant)
		} else if tenant == "" {
			return usage("--tenant needs a name")
		}
		store := memory.Of(filepath.Join(projectDir, found.Dir), tenant)
		if fromTool {
			return callMemoryTool(a, store, cmd.Name()+"_memory")
		}
		return act(store, category, strings.Join(words, " "))
	}
	a.agentFlag(cmd, &agentID)
	cmd.Flags().StringVar(&category, "category", "", "the fact's `category`")
	cmd.Flags().StringVar(&tenant, "tenant", agent.DefaultTenant, "the `tenant` whose memory it is")
	fromToolFlag(cmd, &fromTool)
	return cmd
}

func (a *app) recall(store memory.Store, category, query string) error {
	facts, err := store.Recall(category, query)
	switch {
	case err != nil:
		return err
	case a.json:
		return writeJSON(a.stdout, struct {
			Facts []memory.Fact `json:"facts"`
		}{facts})
	case len(facts) == 0:
		a.hint("No facts found.")
	}
	for _, fact := range facts {
		a.say("%s", fact)
	}
	return nil
}

// callMemoryTool answers a loopengine agent exactly as a specialist would be answered.
func callMemoryTool(a *app, store memory.Store, name string) error {
	var arguments json.RawMessage
	if err := json.NewDecoder(a.stdin).Decode(&arguments); err != nil {
		return err
	}
	tools := store.Tools()
	output, err := tools[slices.IndexFunc(tools, func(t tool.Tool) bool {
		return t.Name == name
	})].Call(a.ctx, arguments)
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, output)
	}
	return err
}
