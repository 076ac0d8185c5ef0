// Package procgroup ends a program together with whatever it has started.
package procgroup
