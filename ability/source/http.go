package source

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"git-loopengine/internal/memo"
	"git-loopengine/internal/npm/npmrc"
	"git-loopengine/internal/text"
)

// downloader makes a Fetcher's transfers, with npm's network settings and a line of progress.
type downloader struct {
	options    Options
	progress   progress
	npm        func() (*npmrc.Config, error)
	transports memo.Table[string, *http.Transport]
}

const (
	idleTimeout  = 30 * time.Second
	maxRedirects = 10
)

// request is one download. Errors name its host and never its URL, which may hold a secret.
type request struct {
	url *url.URL
	// registry, if set, lends its credentials to a URL on the same server.
	registry *url.URL
	// accept is empty for an archive, whose bytes must arrive as they are.
	accept string
}

// statusError is an answer other than 200.
type statusError struct {
	host       string
	code       int
	advice     string
	retryAfter time.Duration
}

func (e *statusError) Error() string {
	message := fmt.Sprintf("%s answered %d %s", e.host, e.code, http.StatusText(e.code))
	if e.code == http.StatusUnauthorized || e.code == http.StatusForbidden {
		message += "; " + e.advice
	}
	return message
}

func isNotFound(err error) bool {
	status, ok := errors.AsType[*statusError](err)
	return ok && status.code == http.StatusNotFound
}

// networkError is a failure to connect, or a connection that broke.
type networkError struct {
	error
}

func (e networkError) Unwrap() error { return e.error }

// download hands the body to consume, and again from the start if a retry may help.
func (d *downloader) download(ctx context.Context, r request, consume func(context.Context, io.Reader) error) error {
	config, err := d.npm()
	if err != nil {
		return err
	}
	for attempt := 0; ; attempt++ {
		body := &countedBody{}
		err := d.watch(ctx, transfer{received: body.count.Load, limit: maxArchiveBytes},
			func(ctx context.Context) error {
				response, err := d.get(ctx, config, r)
				if err != nil {
					return err
				}
				defer response.Body.Close()
				body.r = response.Body
				content, err := decoded(body, response.Header.Get("Content-Encoding"))
				if err == nil {
					err = consume(ctx, content)
				}
				if err != nil && body.broken != nil {
					return networkError{fmt.Errorf("the download from %s was cut short: %w", r.url.Host, body.broken)}
				}
				return err
			})
		wait, again := retryWait(config, attempt, err)
		if !again {
			return err
		}
		if wait >= time.Second && d.options.Notify != nil {
			d.options.Notify(fmt.Sprintf("%s; waiting %s to try again", text.FirstLine(err.Error()), wait))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(wait):
		}
	}
}

// decoded undoes a server's Content-Encoding. Some servers set it for the tarball's own gzip, which has to stay.
func decoded(body io.Reader, encoding string) (io.Reader, error) {
	if !strings.HasSuffix(strings.ToLower(encoding), "gzip") {
		return body, nil
	}
	buffered := bufio.NewReader(body)
	start, _ := buffered.Peek(buffered.Size()) // a failure comes again with the next read
	magic := make([]byte, len(zipMagic))
	if inner, err := gzip.NewReader(bytes.NewReader(start)); err == nil {
		_, _ = io.ReadFull(inner, magic)
	}
	if string(magic) != zipMagic && !bytes.HasPrefix(magic, []byte(gzipMagic)) {
		return buffered, nil
	}
	return gzip.NewReader(buffered)
}

// get follows redirects itself, so that each server gets only the credentials that are its own.
func (d *downloader) get(ctx context.Context, config *npmrc.Config, r request) (*http.Response, error) {
	at := r.url
	for range maxRedirects {
		credentials := r.credentials(config, at)
		transport, err := d.transports.Get(credentials.CertFile, func() (*http.Transport, error) {
			security, err := config.TLS(credentials)
			return &http.Transport{
				Proxy: config.Proxy, TLSClientConfig: security, ForceAttemptHTTP2: true, IdleConnTimeout: idleTimeout,
			}, err
		})
		if err != nil {
			return nil, err
		}
		header := http.Header{"User-Agent": {"git-loopengine"}, "Accept": {r.accept}}
		if r.accept == "" {
			header["Accept"], header["Accept-Encoding"] = []string{"*/*"}, []string{"identity"}
		}
		if credentials.Authorization != "" {
			header.Set("Authorization", credentials.Authorization)
		}
		response, err := transport.RoundTrip((&http.Request{Method: http.MethodGet, URL: at,
			Header: header}).WithContext(ctx))
		if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
			return nil, fmt.Errorf("%s: %w; to trust its authority, set cafile in .npmrc", at.Host, err)
		} else if err != nil {
			return nil, networkError{fmt.Errorf("%s cannot be reached: %w", at.Host, err)}
		}
		if response.StatusCode == http.StatusOK {
			return response, nil
		}
		_ = response.Body.Close()
		next, err := response.Location()
		if response.StatusCode/100 != 3 || err != nil {
			seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
			return nil, &statusError{
				at.Host, response.StatusCode, credentials.Advice, time.Duration(seconds) * time.Second,
			}
		}
		if at.Scheme == "https" && next.Scheme != "https" {
			return nil, fmt.Errorf("%s redirects from https to an address that is not encrypted", at.Host)
		}
		at = next
	}
	return nil, fmt.Errorf("%s redirects more than %d times", r.url.Host, maxRedirects)
}

func (r request) credentials(config *npmrc.Config, at *url.URL) npmrc.Credentials {
	if r.registry != nil && r.registry.Scheme == "https" && at.Scheme != "https" {
		return npmrc.Credentials{
			Advice: "the registry named a tarball that is not on https, so no credentials were sent",
		}
	}
	for _, owner := range []*url.URL{at, r.url, r.registry} {
		if owner == nil || owner.Scheme != at.Scheme || owner.Host != at.Host {
			continue
		}
		if credentials, ok := config.Credentials(owner); ok {
			return credentials
		}
	}
	credentials, _ := config.Credentials(at)
	return credentials
}

// countedBody tells a broken connection from a bad archive.
type countedBody struct {
	r      io.Reader
	count  atomic.Int64
	broken error
}

func (b *countedBody) Read(buffer []byte) (int, error) {
	n, err := b.r.Read(buffer)
	b.count.Add(int64(n))
	if err != nil && !errors.Is(err, io.EOF) {
		b.broken = err
	}
	return n, err
}
