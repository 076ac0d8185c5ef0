package testenv

import (
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// Registry serves one package as an npm registry does, below any path. As JSON it is the packument.
type Registry struct {
	Name     string              `json:"name"`
	Tags     map[string]string   `json:"dist-tags"`
	Versions map[string]*Release `json:"versions"`
	Time     map[string]string   `json:"time"`
}

// Release is one published version.
type Release struct {
	Name       string            `json:"name"`
	Version    string            `json:"version"`
	Deprecated string            `json:"deprecated,omitempty"`
	Dist       map[string]string `json:"dist"`
	Tarball    []byte            `json:"-"`
}

// NewRegistry returns the handler for a package that has no version yet.
func NewRegistry(name string) *Registry {
	return &Registry{Name: name, Tags: map[string]string{}, Versions: map[string]*Release{}, Time: map[string]string{}}
}

// Publish adds a version as the latest, dated a day after the one before. The server is at url.
func (r *Registry) Publish(url, version string, tarball []byte) {
	r.Tags["latest"], r.Time[version] = version, fmt.Sprintf("2020-01-%02dT12:00:00.000Z", len(r.Time)+1)
	r.Versions[version] = &Release{Name: r.Name, Version: version, Tarball: tarball, Dist: map[string]string{
		"tarball": url + "/" + r.Name + "/-/" + version + ".tgz", "integrity": Integrity(tarball),
		"shasum": fmt.Sprintf("%x", sha1.Sum(tarball)),
	}}
}

func (r *Registry) ServeHTTP(out http.ResponseWriter, request *http.Request) {
	_, file, _ := strings.Cut(request.URL.Path, "/-/")
	switch published := r.Versions[strings.TrimSuffix(file, ".tgz")]; {
	case strings.HasSuffix(request.URL.EscapedPath(), "/"+strings.Replace(r.Name, "/", "%2f", 1)):
		_ = json.NewEncoder(out).Encode(r)
	case published != nil:
		_, _ = out.Write(published.Tarball)
	default:
		http.NotFound(out, request)
	}
}

// Integrity returns a tarball's digest as npm writes it.
func Integrity(tarball []byte) string {
	sum := sha512.Sum512(tarball)
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}
