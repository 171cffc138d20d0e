package store

import (
	"bytes"
	"cmp"
	"slices"
)

// logFile is what could be read of one file of a log.
type logFile struct {
	name string
	// payloads are those of the batches up to the first bad one, and, if that is
	// damage, those of every good one after it.
	payloads [][]byte
	batches  int
	oldest   uint32
	ending   ending
	// badAt is the offset of the first bad batch, or -1 if the file has its ending before any.
	badAt int64
	// torn says that data follows the last good batch which was being written at a crash.
	torn bool
}

// parseLogFile reads a file's batches. If whole, the file is known to have been finished and synced.
// It reports whether a bad batch is damage, and not a torn tail.
func parseLogFile(id logID, data []byte, whole bool) (f logFile, damaged bool) {
	f.name, f.badAt = id.String(), -1
	salt, beforeBad := id.salt(), logFile{}
	for at := int64(0); f.ending == goesOn; {
		h, ok := parseHeader(data, salt, at)
		start := at + batchHeaderSize
		damaged = damaged || ok && f.badAt >= 0 && h.synced > f.badAt
		if ok && h.size <= int64(len(data))-start && checksum(0, data[start:start+h.size]) == h.checksum {
			if h.size > 0 {
				f.payloads = append(f.payloads, data[start:start+h.size])
			}
			f.batches, f.oldest, f.ending, at = f.batches+1, h.oldest, h.ending, start+h.size
			continue
		}
		if f.badAt < 0 {
			f.badAt = at
			beforeBad = f
		}
		beforeBad.torn = beforeBad.torn || ok
		skip := -1
		if at < int64(len(data)) {
			skip = bytes.Index(data[at+1:], []byte(batchMagic))
		}
		if skip < 0 {
			break
		}
		at += 1 + int64(skip)
	}
	if f.badAt >= 0 && !damaged && !whole {
		return beforeBad, false
	}
	return f, f.badAt >= 0
}

// readLog returns the files of a log that are still needed, oldest first.
func (r *recovery) readLog(log int) ([]logFile, error) {
	var present []logID
	for id := range r.logs {
		if id.run == r.manifest.run && id.log == log {
			present = append(present, id)
		}
	}
	// From the newest back, since later batches say where the log starts.
	slices.SortFunc(present, func(a, b logID) int { return cmp.Compare(b.generation, a.generation) })
	var files []logFile
	oldest, whole := uint32(1), r.manifest.clean
	wanted := logID{r.manifest.run, log, 1} // the next that must exist, unless it is before the oldest
	missing := func(id logID) error { return r.damaged(damage(r.fs, id.String(), "it is missing")) }
	for i, id := range present {
		if id.generation < oldest {
			break
		}
		data, err := readFile(r.fs, id.String(), 0, r.logs[id], nil)
		if err != nil {
			return nil, err
		}
		f, damaged := parseLogFile(id, data, whole)
		switch {
		case damaged:
			err = r.damaged(damage(r.fs, f.name, "the batch at byte %d is bad, although it had been synced", f.badAt))
		case i > 0 && id != wanted:
			err = missing(wanted)
		case i == 0 && f.ending == rolled:
			err = missing(logID{id.run, log, id.generation + 1})
		case f.torn:
			r.log.Warn("cutting off a torn log tail, of which nothing was confirmed", "file", r.fs.Path(f.name), "offset", f.badAt)
		}
		if err != nil {
			return nil, err
		}
		// A file is made before its predecessor is finished, but written only after.
		oldest, whole = max(oldest, f.oldest), whole || f.batches > 0
		files, wanted.generation = append(files, f), id.generation-1
	}
	slices.Reverse(files)
	if wanted.generation >= oldest {
		return files, missing(wanted)
	}
	return files, nil
}
