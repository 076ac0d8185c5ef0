package source

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"
)

const (
	defaultPatience = time.Minute
	watchInterval   = 200 * time.Millisecond
	// quietTicks keeps short fetches from showing progress.
	quietTicks = 3
)

// transfer is a download in flight.
type transfer struct {
	// received returns how many bytes have arrived.
	received func() int64
	limit    int64
	// mayPrompt says that silence at the start may be the user typing a password.
	mayPrompt bool
}

// patience is how long a transfer may stand still.
func patience() (time.Duration, error) {
	value := os.Getenv("LOOPENGINE_FETCH_TIMEOUT")
	if value == "" {
		return defaultPatience, nil
	}
	duration, err := time.ParseDuration(value)
	if err != nil || duration <= 0 {
		return 0, fmt.Errorf("LOOPENGINE_FETCH_TIMEOUT is %q; write a time such as 90s or 5m", value)
	}
	return duration, nil
}

// watch runs a transfer, shows its progress, and stops it when it stalls or passes its limit.
func (d *downloader) watch(ctx context.Context, t transfer, run func(context.Context) error) error {
	if d.options.Offline {
		return errNotCached
	}
	wait, err := patience()
	if err != nil {
		return err
	}
	if t.mayPrompt {
		wait *= 5
	}
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() { cancel(d.supervise(ctx, t, wait)) })
	if err = run(ctx); err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	cancel(nil)
	watcher.Wait()
	return err
}

func (d *downloader) supervise(ctx context.Context, t transfer, wait time.Duration) error {
	ticker := time.NewTicker(watchInterval)
	defer ticker.Stop()
	defer d.progress.clear()
	var last int64
	for ticks, moved := 1, time.Now(); ; ticks++ {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-ticker.C:
		}
		received := t.received()
		if received != last {
			moved = time.Now()
		}
		d.progress.advance(received-last, ticks >= quietTicks && (!t.mayPrompt || received > bufferBytes))
		last = received
		if received > t.limit {
			return fmt.Errorf("the download is over the limit of %d MiB", t.limit>>20)
		}
		if time.Since(moved) > wait {
			return fmt.Errorf("nothing arrived for %s; try again, or wait longer with LOOPENGINE_FETCH_TIMEOUT=10m",
				wait)
		}
	}
}

// progress is one line on the terminal for all transfers together.
type progress struct {
	terminal io.Writer
	mu       sync.Mutex
	total    int64
	shown    int
}

func (p *progress) advance(bytes int64, show bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.total += max(bytes, 0)
	if show && p.terminal != nil {
		p.shown, _ = fmt.Fprintf(p.terminal, "\rFetching... %.1f MiB", float64(p.total)/(1<<20))
	}
}

func (p *progress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.shown > 0 {
		fmt.Fprintf(p.terminal, "\r%*s\r", p.shown, "")
		p.shown = 0
	}
}

// sizeOf measures a folder that another process is filling.
func sizeOf(dir string) func() int64 {
	return func() (size int64) {
		_ = filepath.Walk(dir, func(_ string, info fs.FileInfo, _ error) error {
			if info != nil && !info.IsDir() {
				size += info.Size()
			}
			return nil
		})
		return size
	}
}

// interruptible ends a long copy when its context is done.
type interruptible struct {
	ctx context.Context
	r   io.Reader
}

func (i interruptible) Read(buffer []byte) (int, error) {
	if err := i.ctx.Err(); err != nil {
		return 0, err
	}
	return i.r.Read(buffer)
}

// limited is an interruptible reader that fails with tooMuch if r has more than limit bytes.
func limited(ctx context.Context, r io.Reader, limit int64, tooMuch error) io.Reader {
	return &strictLimit{io.LimitedReader{R: interruptible{ctx, r}, N: limit + 1}, tooMuch}
}

type strictLimit struct {
	rest    io.LimitedReader
	tooMuch error
}

func (l *strictLimit) Read(buffer []byte) (int, error) {
	n, err := l.rest.Read(buffer)
	if l.rest.N == 0 {
		err = l.tooMuch
	}
	return n, err
}
