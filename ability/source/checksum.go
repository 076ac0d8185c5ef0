package source

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"slices"
	"strings"
)

var errChecksum = errors.New("the archive does not match its checksum")

type algorithm struct {
	name string
	new  func() hash.Hash
}

// algorithms are ordered strongest first.
var algorithms = []algorithm{
	{"sha512", sha512.New}, {"sha384", sha512.New384}, {"sha256", sha256.New}, {"sha1", sha1.New}, {"md5", md5.New},
}

// checksum is met by any one of its sums. The zero value expects nothing.
type checksum struct {
	algorithm
	sums [][]byte
}

// parseChecksum reads the value of "?checksum=": a sum in hex, after "sha256:" or the like if wished.
func parseChecksum(text string) (checksum, error) {
	if text == "" {
		return checksum{}, nil
	}
	name, digits, named := strings.Cut(text, ":")
	if !named {
		digits = text
	}
	sum, err := hex.DecodeString(digits)
	for _, a := range algorithms {
		if err == nil && a.new().Size() == len(sum) && (!named || name == a.name) {
			return checksum{a, [][]byte{sum}}, nil
		}
	}
	return checksum{}, errors.New("the checksum must be sha256:HEX, or the same for sha512, sha384, sha1 or md5")
}

// parseIntegrity takes the strongest hashes of a Subresource Integrity string.
func parseIntegrity(text string) (checksum, error) {
	for _, a := range algorithms {
		found := checksum{algorithm: a}
		for word := range strings.FieldsSeq(text) {
			word, _, _ = strings.Cut(word, "?")
			if digits, ok := strings.CutPrefix(word, a.name+"-"); ok {
				if sum, err := base64.StdEncoding.DecodeString(digits); err == nil {
					found.sums = append(found.sums, sum)
				}
			}
		}
		if found.sums != nil {
			return found, nil
		}
	}
	return checksum{}, fmt.Errorf("the registry's integrity %.100q holds no hash that can be checked", text)
}

// hashes computes an archive's integrity and, in the same pass, the sum that is expected of it.
type hashes struct {
	expected      checksum
	sha512, other hash.Hash
}

func newHashes(expected checksum) hashes {
	h := hashes{expected: expected, sha512: sha512.New()}
	if expected.sums != nil && expected.name != "sha512" {
		h.other = expected.new()
	}
	return h
}

func (h hashes) Write(data []byte) (int, error) {
	if h.other != nil {
		h.other.Write(data)
	}
	return h.sha512.Write(data)
}

func (h hashes) verify() error {
	sum := h.sha512.Sum(nil)
	if h.other != nil {
		sum = h.other.Sum(nil)
	}
	if h.expected.sums == nil ||
		slices.ContainsFunc(h.expected.sums, func(wanted []byte) bool { return bytes.Equal(wanted, sum) }) {
		return nil
	}
	return fmt.Errorf("%w: its %s is %x, not %x", errChecksum, h.expected.name, sum, h.expected.sums[0])
}

func (h hashes) integrity() string {
	return "sha512-" + base64.StdEncoding.EncodeToString(h.sha512.Sum(nil))
}
