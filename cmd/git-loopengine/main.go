// Command git-loopengine manages the abilities of loopengine agents on git vendor branches.
package main

import (
	"os"
	"runtime"
	"runtime/debug"

	"git-loopengine/internal/cli"
)

func main() {
	postponeFirstCollection()
	os.Exit(cli.Run(os.Args[1:]))
}

// postponeFirstCollection lets the heap reach 24 MiB, which most commands never do, and then
// collects as usual. Collecting from 4 MiB on took a fifth of an add's time.
func postponeFirstCollection() {
	usual := debug.SetGCPercent(600)
	runtime.AddCleanup(new([32]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
