package main

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"git-loopengine/ability/specialist/memory"
	"git-loopengine/ability/specialist/tool"
)

func init() { register(memoryCommand) }

func memoryCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "memory",
		GroupID: groupSpecialists,
		Short:   "Read and change the memory that an agent and its specialists share",
		Long: `Read and change the memory that an agent and its specialists share.

It is kept in the agent's .loopengine/memory/, which git does not track.`,
		Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return usage("say what to do: recall, save or forget") },
	}
	recall := a.memoryAction("recall [<word>...]", "List the facts that hold every word, newest first", a.recall)
	a.jsonFlag(recall)
	cmd.AddCommand(recall,
		a.memoryAction("save <fact>", "Save a fact", func(store memory.Store, category, fact string) error {
			return store.Save(a.ctx, category, fact)
		}),
		a.memoryAction("forget <fact>", "Remove the fact that has exactly this text", func(store memory.Store, category, fact string) error {
			return store.Forget(a.ctx, category, fact)
		}),
	)
	return cmd
}

func (a *app) memoryAction(use, short string, act func(store memory.Store, category, words string) error) *cobra.Command {
	var agentID, category string
	var fromTool bool
	cmd := &cobra.Command{
		Use: use, Short: short, ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, words []string) error {
			projectDir, found, err := locateAgent(agentID, "")
			if err != nil {
				return err
			}
			store := memory.Of(filepath.Join(projectDir, found.Dir))
			if fromTool {
				return a.callMemoryTool(store, cmd.Name()+"_memory")
			}
			return act(store, category, strings.Join(words, " "))
		},
	}
	a.agentFlag(cmd, &agentID)
	cmd.Flags().StringVar(&category, "category", "", "the fact's `category`")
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
func (a *app) callMemoryTool(store memory.Store, name string) error {
	var arguments json.RawMessage
	if err := json.NewDecoder(a.stdin).Decode(&arguments); err != nil {
		return err
	}
	tools := store.Tools()
	output, err := tools[slices.IndexFunc(tools, func(t tool.Tool) bool { return t.Name == name })].Call(a.ctx, arguments)
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, output)
	}
	return err
}
