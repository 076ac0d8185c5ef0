package git

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// We write a pack and its index ourselves, in version 2 of the formats in gitformat-pack(5). Having
// git do it would cost a process, and hash and inflate once more every byte that we have just hashed.

// packOptions choose between speed and durability.
type packOptions struct {
	level int
	// sync waits for the disk.
	sync bool
}

// packed is an object's place in a pack. The limit on a package keeps an offset within 31 bits.
type packed struct {
	id          ID
	offset, crc uint32
}

// addPack puts objects into the pack folder of an object directory. Git finds a pack by its
// index, which therefore comes last.
func (r *Repo) addPack(objectsDir string, objects []*pendingObject, options packOptions) error {
	dir := filepath.Join(objectsDir, "pack")
	temporary := filepath.Join(dir, "tmp_pack_") // `git gc` knows this name, in case we are killed
	var places []packed
	var checksum []byte
	name := func(extension string) string {
		return filepath.Join(dir, fmt.Sprintf("pack-%x%s", checksum, extension))
	}
	err := r.writeThenName(temporary, 0o444, options.sync, func(to io.Writer) (string, error) {
		var err error
		places, checksum, err = r.writePack(to, objects, options.level)
		return name(".pack"), err
	})
	if err != nil {
		return err
	}
	return r.writeThenName(temporary, 0o444, options.sync, func(to io.Writer) (string, error) {
		_, err := to.Write(r.packIndex(places, checksum))
		return name(".idx"), err
	})
}

// packWriter counts a pack's bytes, and sums those of the current object.
type packWriter struct {
	*bufio.Writer
	offset, crc uint32
}

func (w *packWriter) Write(data []byte) (int, error) {
	w.offset, w.crc = w.offset+uint32(len(data)), crc32.Update(w.crc, crc32.IEEETable, data)
	if w.offset >= 1<<31 {
		return 0, errors.New("more than 2 GiB of new content cannot be written at once; take fewer abilities at a time")
	}
	return w.Writer.Write(data)
}

// compressors are reused because making one takes longer than compressing a small pack.
var compressors [zlib.BestSpeed + 1]sync.Pool

// writePack uses no deltas.
func (r *Repo) writePack(
	to io.Writer, objects []*pendingObject, level int,
) (places []packed, checksum []byte, err error) {
	sum := r.newHash()
	out := &packWriter{Writer: bufio.NewWriterSize(io.MultiWriter(to, sum), 64<<10)}
	_, _ = out.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))))
	deflate, reused := compressors[level].Get().(*zlib.Writer)
	if !reused {
		if deflate, err = zlib.NewWriterLevel(out, level); err != nil {
			return nil, nil, err
		}
	}
	defer compressors[level].Put(deflate)
	typeCodes := map[Kind]byte{KindCommit: 1, KindTree: 2, KindBlob: 3}
	for _, object := range objects {
		offset := out.offset
		header := []byte{typeCodes[object.Kind]<<4 | byte(object.Size&15)}
		if rest := uint64(object.Size >> 4); rest > 0 {
			header[0] |= 0x80
			header = binary.AppendUvarint(header, rest)
		}
		out.crc = 0
		_, _ = out.Write(header) // an error comes again with the next write
		deflate.Reset(out)
		written, err := copyAll(deflate, object.open())
		if err == nil && written != object.Size {
			err = io.ErrUnexpectedEOF
		}
		if err := cmp.Or(err, deflate.Close(), r.ctx.Err()); err != nil {
			return nil, nil, err
		}
		places = append(places, packed{object.ID, offset, out.crc})
	}
	if err := out.Flush(); err != nil {
		return nil, nil, err
	}
	checksum = sum.Sum(nil)
	_, err = to.Write(checksum)
	return places, checksum, err
}

func (r *Repo) packIndex(places []packed, checksum []byte) []byte {
	slices.SortFunc(places, func(a, b packed) int { return cmp.Compare(a.id, b.id) })
	var fanOut [256]uint32
	var ids, crcs, offsets []byte
	for _, place := range places {
		id, _ := hex.DecodeString(string(place.id))
		fanOut[id[0]]++
		ids, crcs, offsets = append(ids, id...), binary.BigEndian.AppendUint32(crcs, place.crc),
			binary.BigEndian.AppendUint32(offsets, place.offset)
	}
	index := []byte("\xfftOc\x00\x00\x00\x02")
	var upToHere uint32
	for _, count := range fanOut {
		upToHere += count
		index = binary.BigEndian.AppendUint32(index, upToHere)
	}
	index = slices.Concat(index, ids, crcs, offsets, checksum)
	sum := r.newHash()
	sum.Write(index)
	return sum.Sum(index)
}

// Flush writes the pending objects that roots lead to into the repository, as one pack.
// Git would write a few objects loose, so for a small pack core.fsync's setting for loose objects applies.
func (r *Repo) Flush(roots ...ID) error {
	objects := r.unflushed(roots)
	if len(objects) == 0 {
		return nil
	}
	config, err := r.Config()
	if err != nil {
		return err
	}
	sync := r.durable || config.syncs("loose-object") || !areFew(objects) && config.syncs("pack")
	if err := r.addPack(r.objectsDir, objects, packOptions{level: zlib.BestSpeed, sync: sync}); err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, object := range objects {
		object.flushed = true
	}
	return nil
}
