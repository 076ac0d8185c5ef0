// Command bench times git loopengine as whole processes, side by side with its peers, and prints
// Markdown tables. docs/performance.md describes the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"time"

	"git-loopengine/internal/testenv"
)

type options struct {
	bin, keep string
	only      *regexp.Regexp
	runs      int
	list      bool
}

func main() {
	if err := dispatch(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// dispatch lets this program stand in for two small ones that it needs to start.
func dispatch(args []string) error {
	switch {
	case len(args) > 2 && args[0] == launchRole:
		return launch(args[1], args[2:])
	case len(args) == 1 && args[0] == mcpRole:
		return serveMCP(os.Stdin, os.Stdout)
	}
	o := options{only: new(regexp.Regexp)}
	flag.StringVar(&o.bin, "bin", testenv.BinDir(), "the `folder` that holds git-loopengine and its two helpers")
	flag.StringVar(&o.keep, "keep", "", "generate the fixtures in this `folder`, or reuse those that are there")
	flag.TextVar(o.only, "only", regexp.MustCompile(""), "run only the cases whose name matches this `regexp`")
	flag.IntVar(&o.runs, "runs", 0, "time each command `n` times, instead of as often as fits in a few seconds")
	flag.BoolVar(&o.list, "list", false, "print the names of the cases, and run nothing")
	flag.Parse()
	if flag.NArg() > 0 || o.runs < 0 {
		flag.Usage()
		os.Exit(2)
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	return attempt(func() { run(ctx, o) })
}

func casesMatching(only *regexp.Regexp) []benchCase {
	cases := slices.Concat(installCases(), everydayCases(), scaleCases(), specialistCases(), otherCases())
	return slices.DeleteFunc(cases, func(c benchCase) bool { return !only.MatchString(c.name) })
}

func run(ctx context.Context, o options) {
	cases := casesMatching(o.only)
	if len(cases) == 0 {
		failf("no case matches %q; -list prints their names", o.only)
	}
	if o.list {
		for _, c := range cases {
			fmt.Println(c.name)
		}
		return
	}
	b := newBench(ctx, o.bin, o.keep)
	defer b.close()
	machine := b.describeMachine()
	var results []result
	var failures []error
	for i, c := range cases {
		started := time.Now()
		if err := attempt(func() { results = append(results, b.measure(c, o.runs)) }); err != nil {
			check(ctx.Err())
			failures = append(failures, fmt.Errorf("%s failed: %w", c.name, err))
			progress("%s FAILED", c.name)
		}
		progress("%d/%d %s (%.1f s)", i+1, len(cases), c.name, time.Since(started).Seconds())
	}
	fmt.Print(machine, report(results))
	check(errors.Join(failures...))
}

func progress(format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
}

// failure ends a case, as testing.T's Fatal ends a test: nearly every line of a case can fail, and
// nothing can be done about it but to report it.
type failure struct{ error }

func attempt(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default:
			panic(cause)
		}
	}()
	work()
	return nil
}

func check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func failf(format string, args ...any) { check(fmt.Errorf(format, args...)) }
