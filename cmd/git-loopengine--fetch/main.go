// Command git-loopengine--fetch downloads one object from S3 or Google Cloud Storage for git loopengine,
// which would start several times more slowly with the cloud SDKs inside it.
// The URL comes on standard input, since it may hold credentials.
package main

import (
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strings"

	"github.com/hashicorp/go-getter"

	"git-loopengine/internal/text"
)

func main() {
	if len(os.Args) != 2 || strings.HasPrefix(os.Args[1], "-") {
		fmt.Fprintln(os.Stderr,
			"This program is part of git loopengine, which runs it. Try: git loopengine add s3::URL")
		os.Exit(2)
	}
	if err := download(os.Stdin, os.Args[1]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// download calls a getter directly, so that no other protocol, redirect or unpacking can come into play.
func download(input io.Reader, file string) error {
	spec, err := io.ReadAll(input)
	if err != nil {
		return err
	}
	service, address, _ := strings.Cut(string(spec), "::")
	bucket, known := map[string]getter.Getter{"s3": &getter.S3Getter{}, "gcs": &getter.GCSGetter{}}[service]
	u, err := url.Parse(address)
	if !known || err != nil {
		return errors.New("expected s3::URL or gcs::URL")
	}
	if err := bucket.GetFile(file, u); err != nil {
		return errors.New(text.WithoutSecretsOf(address, err.Error()))
	}
	return nil
}
