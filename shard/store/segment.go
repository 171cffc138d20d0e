package store

// SegmentSize is the size at which a segment takes no more pages.
const SegmentSize = 4 << 20

// SegmentWriter gathers pages into a new segment. A page's messages go to the Buffer, and EndPage follows them.
type SegmentWriter struct {
	Buffer
	segment *segment
	pages   []*Page
}

func (s *Store) beginSegment(w *SegmentWriter) {
	w.segment = &segment{file: &segmentFile{number: s.lastSegment.Add(1)}}
	w.segment.file.shards.Store(1)
}

// PageSize returns the size of the page that is being gathered.
func (w *SegmentWriter) PageSize() int64 { return w.Size() - w.cutBytes }

// EndPage makes p the page of the messages since the last call.
func (w *SegmentWriter) EndPage(p *Page) {
	p.segment, p.offset, p.size = w.segment, w.cutBytes, w.PageSize()
	w.cut()
	w.pages = append(w.pages, p)
	w.segment.pages++
	w.segment.file.durable = w.segment.file.durable || p.Length > 0
}

// write makes the file, and fills in the pages' checksums. It may be tried again, since it starts afresh.
func (w *SegmentWriter) write(fs FS) error {
	for i, p := range w.pages {
		p.checksum = w.checksum(w.payloads[i])
	}
	file := w.segment.file
	name := segmentName(file.number)
	err := writeFile(fs, name, file.durable, w.writeTo)
	if err != nil {
		_ = fs.Remove(name) // it may not exist, and the next start would remove it anyway
	}
	return err
}

func (w *SegmentWriter) reset() {
	w.Buffer.reset()
	clear(w.pages)
	w.segment, w.pages = nil, w.pages[:0]
}
