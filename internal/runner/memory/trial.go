package memory

import (
	"context"
	"os"
)

// Try runs change on a throwaway copy of the store, so that a dry run refuses what the real one would.
func (s Store) Try(ctx context.Context, change func(Store) error) error {
	facts, err := s.read()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "loopengine-memory-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	trial := Of(dir, s.tenant)
	if err := trial.update(ctx, func([]Fact) ([]Fact, error) { return facts, nil }); err != nil {
		return err
	}
	return change(trial)
}
