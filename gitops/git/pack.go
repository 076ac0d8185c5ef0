package git

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"io"
	"slices"
	"sync"

	"github.com/klauspost/compress/zlib"
)

// pack says where a pack that we wrote has its objects. The formats are those of gitformat-pack(5).
type pack struct {
	objects  []packed
	checksum []byte
}

type packed struct {
	id     ID
	offset uint32
}

type countingWriter struct {
	*bufio.Writer
	count uint32
}

func (w *countingWriter) Write(data []byte) (int, error) {
	w.count += uint32(len(data))
	return w.Writer.Write(data)
}

// compressors are reused because making one takes longer than compressing a small pack.
var compressors [zlib.BestSpeed + 1]sync.Pool

// writePack writes a pack of version 2, without deltas.
func (o *Objects) writePack(to io.Writer, objects []*pendingObject, level int) (written pack, err error) {
	sum := o.newHash()
	out := &countingWriter{Writer: bufio.NewWriterSize(io.MultiWriter(to, sum), 64<<10)}
	_, _ = out.Write(binary.BigEndian.AppendUint32([]byte("PACK\x00\x00\x00\x02"), uint32(len(objects))))
	deflate, reused := compressors[level].Get().(*zlib.Writer)
	if !reused {
		if deflate, err = zlib.NewWriterLevel(out, level); err != nil {
			return written, err
		}
	}
	defer compressors[level].Put(deflate)
	typeCodes := map[Kind]byte{KindCommit: 1, KindTree: 2, KindBlob: 3}
	for _, object := range objects {
		written.objects = append(written.objects, packed{object.ID, out.count})
		header := []byte{typeCodes[object.Kind]<<4 | byte(object.Size&15)}
		if rest := uint64(object.Size >> 4); rest > 0 {
			header[0] |= 0x80
			header = binary.AppendUvarint(header, rest)
		}
		_, _ = out.Write(header) // a bufio.Writer repeats its error at Flush
		deflate.Reset(out)
		if _, err := copyAll(deflate, object.open()); err != nil {
			return written, err
		}
		if err := deflate.Close(); err != nil {
			return written, err
		}
	}
	if err := out.Flush(); err != nil {
		return written, err
	}
	written.checksum = sum.Sum(nil)
	_, err = to.Write(written.checksum)
	return written, err
}

// packIndex returns a pack's index in version 1, which has no checksum for each object.
func (o *Objects) packIndex(p pack) []byte {
	slices.SortFunc(p.objects, func(a, b packed) int { return cmp.Compare(a.id, b.id) })
	var fanOut [256]uint32
	var entries, index []byte
	for _, object := range p.objects {
		id, _ := hex.DecodeString(string(object.id))
		fanOut[id[0]]++
		entries = append(binary.BigEndian.AppendUint32(entries, object.offset), id...)
	}
	var upToHere uint32
	for _, count := range fanOut {
		upToHere += count
		index = binary.BigEndian.AppendUint32(index, upToHere)
	}
	index = slices.Concat(index, entries, p.checksum)
	sum := o.newHash()
	sum.Write(index)
	return sum.Sum(index)
}
