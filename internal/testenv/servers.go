package testenv

import (
	"io"
	"net/http"
	"net/http/cgi"
	"os/exec"
)

// GitServer serves the repositories below root over smart HTTP. With a password, it wants that.
func GitServer(root, home, password string) http.Handler {
	git, _ := exec.LookPath("git") // without git, every request fails
	backend := &cgi.Handler{
		Path: git, Args: []string{"http-backend"}, Stderr: io.Discard,
		Env: append(Environ(home), "GIT_PROJECT_ROOT="+root, "GIT_HTTP_EXPORT_ALL=1"),
	}
	return http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			out.Header().Set("WWW-Authenticate", "Basic")
			out.WriteHeader(http.StatusUnauthorized)
			return
		}
		backend.ServeHTTP(out, r)
	})
}

// StallingServer starts each answer and never ends it.
type StallingServer struct {
	// Arrived tells of a request, and Left that its client has gone. Each holds one unheard message.
	Arrived, Left chan struct{}
}

// NewStallingServer returns its handler.
func NewStallingServer() StallingServer {
	return StallingServer{make(chan struct{}, 1), make(chan struct{}, 1)}
}

func (s StallingServer) ServeHTTP(out http.ResponseWriter, r *http.Request) {
	_, _ = io.WriteString(out, "PK\x03\x04")
	_ = http.NewResponseController(out).Flush()
	s.Arrived <- struct{}{}
	<-r.Context().Done()
	s.Left <- struct{}{}
}
