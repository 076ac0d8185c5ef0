package history

import (
	"context"

	"golang.org/x/sync/errgroup"

	"git-loopengine/ability/source"
	"git-loopengine/internal/npm/npmrange"
	"git-loopengine/project"
)

// concurrentSources is how many sources are asked at once.
const concurrentSources = 16

// Offer compares an installed ability with its source.
type Offer struct {
	Subject
	Spec    string `json:"spec"`
	Current string `json:"current"`
	// Wanted is what the spec leads to now, and Latest the newest release. Both are "" with an Error.
	Wanted string `json:"wanted"`
	Latest string `json:"latest"`
	// Outdated is also set when the source has other content under the same version.
	Outdated bool `json:"outdated"`
	// Pinned says that `upgrade --all` holds it.
	Pinned bool   `json:"pinned"`
	Error  string `json:"error,omitempty"`
}

// Outdated asks the source of each ability, once however many agents have it. A source that
// fails gives its abilities an Error.
func Outdated(ctx context.Context, sources *project.Sources, abilities []project.Ability) ([]Offer, error) {
	type question struct {
		project string
		pin     source.Pin
	}
	type answer struct {
		source.Available
		err error
	}
	answers := map[question]*answer{}
	var asking errgroup.Group
	asking.SetLimit(concurrentSources)
	for _, installed := range abilities {
		q := question{installed.Agent.Project, installed.Pin()}
		if answers[q] == nil && installed.Entry != nil {
			a := &answer{}
			answers[q] = a
			asking.Go(func() error {
				a.Available, a.err = sources.Of(q.project).Available(ctx, q.pin)
				return ctx.Err()
			})
		}
	}
	if err := asking.Wait(); err != nil {
		return nil, err
	}
	offers := []Offer{}
	for _, installed := range abilities {
		if installed.Entry == nil {
			continue // another installer has removed it
		}
		pin := installed.Pin()
		offer := Offer{Subject: SubjectOf(installed), Spec: pin.Spec, Current: pin.Version, Pinned: source.Held(pin)}
		if a := answers[question{installed.Agent.Project, pin}]; a.err != nil {
			offer.Error = a.err.Error()
		} else {
			offer.Wanted, offer.Latest = a.Wanted, a.Latest
			// Another installer records no digest, so that only versions can be compared.
			offer.Outdated = a.Changed && pin.Integrity != "" || npmrange.Compare(a.Wanted, pin.Version) > 0 ||
				npmrange.Compare(a.Latest, pin.Version) > 0
		}
		offers = append(offers, offer)
	}
	return offers, nil
}
