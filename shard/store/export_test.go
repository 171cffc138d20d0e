package store

// RunOf returns the files of a run with one shard, whose logs have one batch each. Their checksums
// are right whatever the payloads, which lets a fuzzer past them.
func RunOf(definitions, messages []byte) map[string][]byte {
	m := manifest{run: 1, shards: 1}
	files := map[string][]byte{manifestName: []byte(m.String())}
	for log, payload := range [][]byte{definitions, messages} {
		id := logID{m.run, log, 1}
		h := batchHeader{oldest: 1, checksum: checksum(0, payload), size: int64(len(payload))}
		files[id.String()] = append(h.append(nil, id.salt(), 0), payload...)
	}
	return files
}

// Payloads returns those of a log file.
func Payloads(name string, data []byte) [][]byte {
	id, _ := parseLogName(name)
	f, _ := parseLogFile(id, data, false)
	return f.payloads
}

// ContentsOf returns a page as if its checksum had been right.
func ContentsOf(payload []byte) Contents { return Contents{payload} }
