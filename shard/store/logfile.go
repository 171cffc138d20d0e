package store

import (
	"encoding/binary"
	"errors"
	"io"
)

// A log is a chain of files, and a file a sequence of batches: a header, then a payload.
//
//	magic:4  ending:4  oldest generation:4  payload checksum:4  payload size:8  synced:8  checksum:4
//
// The header's checksum also covers the file's name and the batch's offset, so neither the old
// contents of a recycled file nor a message body can pass for a batch. synced is how much of
// the file had been synced, which is what tells damage from a torn tail.
const (
	batchMagic      = "WRNb"
	batchHeaderSize = 36
)

// ending says whether a batch is the last of its file, and why.
type ending uint32

const (
	goesOn ending = iota
	rolled        // the log goes on in the next generation, which exists
	closed
)

type batchHeader struct {
	ending   ending
	oldest   uint32
	checksum uint32
	size     int64
	synced   int64
}

func headerChecksum(salt uint32, offset int64, header []byte) uint32 {
	return checksum(salt^uint32(offset)^uint32(offset>>32), header[:batchHeaderSize-4])
}

func (h *batchHeader) append(b []byte, salt uint32, offset int64) []byte {
	b = append(b, batchMagic...)
	for _, v := range []uint32{uint32(h.ending), h.oldest, h.checksum} {
		b = binary.LittleEndian.AppendUint32(b, v)
	}
	b = appendUint64s(b, uint64(h.size), uint64(h.synced))
	return binary.LittleEndian.AppendUint32(b, headerChecksum(salt, offset, b))
}

// parseHeader reads the header at an offset of a file's contents, if there is a true one.
func parseHeader(file []byte, salt uint32, offset int64) (h batchHeader, ok bool) {
	if offset > int64(len(file))-batchHeaderSize {
		return h, false
	}
	d := decoder{records: file[offset:]}
	magic := d.bytes(uint64(len(batchMagic)))
	h = batchHeader{ending(d.uint32()), d.uint32(), d.uint32(), d.int64(), d.int64()}
	return h, string(magic) == batchMagic && d.uint32() == headerChecksum(salt, offset, file[offset:])
}

func (id logID) salt() uint32 { return checksum(0, []byte(id.String())) }

// logWriter appends to one log. It blocks, so it runs off the cores, on one goroutine at a time.
// After any error it must not be used again: a failed sync says nothing about what is on the disk.
type logWriter struct {
	fs   FS
	id   logID
	salt uint32
	file File

	size, synced int64
	dirty        bool   // has a batch that is not synced, and not only a witness
	oldest       uint32 // the first generation that recovery needs
	spare        string // a retired file, whose blocks the next generation overwrites
	header       [batchHeaderSize]byte
}

// createLog starts a log. Its name lasts once the directory is synced.
func createLog(fs FS, run uint64, log int) (*logWriter, error) {
	w := &logWriter{fs: fs, id: logID{run, log, 1}, oldest: 1}
	var err error
	w.file, err = fs.Create(w.id.String())
	w.salt = w.id.salt()
	return w, err
}

// write appends a batch for each payload of a logBuffer, and empties it.
func (w *logWriter) write(records *Buffer) error {
	defer records.reset()
	records.cut()
	start := w.size
	for _, p := range records.payloads {
		h := batchHeader{oldest: w.oldest, checksum: records.checksum(p), size: p.size, synced: w.synced}
		h.append(records.data[p.start-batchHeaderSize:][:0], w.salt, w.size)
		w.size, w.dirty = w.size+batchHeaderSize+p.size, true
	}
	return records.writeTo(io.NewOffsetWriter(w.file, start))
}

// writeHeader appends an empty batch.
func (w *logWriter) writeHeader(h batchHeader) error {
	h.oldest, h.synced = w.oldest, w.synced
	_, err := w.file.WriteAt(h.append(w.header[:0], w.salt, w.size), w.size)
	w.size += batchHeaderSize
	return err
}

// sync makes all batches last, and then adds an empty one as a witness that they did.
func (w *logWriter) sync() error {
	if !w.dirty {
		return nil
	}
	if err := w.file.Sync(); err != nil {
		return err
	}
	w.synced, w.dirty = w.size, false
	return w.writeHeader(batchHeader{})
}

// finish ends and closes the file.
func (w *logWriter) finish(why ending) error {
	err := w.writeHeader(batchHeader{ending: why})
	if err == nil {
		err = w.file.Sync()
	}
	return errors.Join(err, w.abandon())
}

// abandon closes the file as it is.
func (w *logWriter) abandon() (err error) {
	if w.file != nil {
		err, w.file = w.file.Close(), nil
	}
	return err
}

// errNoNextFile is the one failure that leaves a logWriter usable. Descriptors may just have run out.
var errNoNextFile = errors.New("cannot start the next log file")

// roll goes on in the next generation.
func (w *logWriter) roll() error {
	id := w.id
	id.generation++
	if w.spare != "" {
		if err := w.fs.Rename(w.spare, id.String()); err != nil {
			return err
		}
		w.spare = id.String() // until it is open, so that a clean stop would remove it
	}
	next, err := w.fs.Create(id.String())
	if err != nil {
		return errors.Join(errNoNextFile, err)
	}
	w.spare = ""
	if err = w.fs.Sync(); err == nil {
		err = w.finish(rolled)
	}
	if err != nil {
		return errors.Join(err, next.Close())
	}
	w.id, w.salt, w.file, w.size, w.synced, w.dirty = id, id.salt(), next, 0, 0, false
	return nil
}

// retire gives up the generations before oldest, keeping one file for reuse if asked to.
func (w *logWriter) retire(oldest uint32, keepSpare bool) error {
	old := w.id
	old.generation, w.oldest, w.dirty = w.oldest, oldest, true
	if err := w.writeHeader(batchHeader{}); err != nil {
		return err
	}
	if err := w.sync(); err != nil {
		return err
	}
	for ; old.generation < oldest; old.generation++ {
		if err := w.dropSpare(); err != nil {
			return err
		}
		w.spare = old.String()
	}
	if keepSpare {
		return nil
	}
	return w.dropSpare()
}

func (w *logWriter) dropSpare() (err error) {
	if w.spare != "" {
		err, w.spare = w.fs.Remove(w.spare), ""
	}
	return err
}
