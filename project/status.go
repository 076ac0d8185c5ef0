package project

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/source"
)

// Status is one installed ability, with its edits.
type Status struct {
	Project string `json:"project"`
	Agent   string `json:"agent"`
	source.Pin
	State  State        `json:"state"`
	Edited bool         `json:"edited"`
	Edits  []Difference `json:"edits"`
}

// StatusOf compares each ability with what was published. A leftover has no edits.
func StatusOf(ctx context.Context, abilities []Ability, formatter Formatter) ([]Status, error) {
	report := make([]Status, len(abilities))
	var group errgroup.Group
	// Neighbours share an agent and wait for one parse of its files, so more run than there are cores.
	group.SetLimit(32 * runtime.NumCPU())
	for i, a := range abilities {
		group.Go(func() (err error) {
			var edits []Difference
			if a.State() != Leftover {
				edits, err = a.Edits(formatter.Ignore(ctx, a))
			}
			report[i] = Status{
				a.Agent.Project, a.Agent.ID, a.Pin(), a.State(), len(edits) > 0, append([]Difference{}, edits...),
			}
			return err
		})
	}
	return report, group.Wait()
}
