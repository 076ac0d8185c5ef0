package main

import "os"

// peakBytes is 0, since Windows reports only the times of a process that has ended.
func peakBytes(*os.ProcessState) int64 { return 0 }
