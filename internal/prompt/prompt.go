// Package prompt asks the person at a terminal.
package prompt

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
)

// Confirm asks a question, and waits for a line. Only a yes agrees. A read from a terminal does
// not heed a context, so it is left behind if that ends first.
func Confirm(ctx context.Context, in io.Reader, out io.Writer, question string) (bool, error) {
	fmt.Fprint(out, question, " [y/N] ")
	var answer string
	read := make(chan error, 1)
	go func() {
		line, err := bufio.NewReader(in).ReadString('\n')
		answer = strings.ToLower(strings.TrimSpace(line))
		read <- err
	}()
	select {
	case err := <-read:
		return answer == "y" || answer == "yes", err
	case <-ctx.Done():
		return false, context.Cause(ctx)
	}
}
