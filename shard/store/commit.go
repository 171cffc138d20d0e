package store

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"maps"
	"slices"
)

// commit writes the new run's logs and switches to them by replacing the manifest. Until then a
// crash leaves the old run as it was; after it, the old files are only garbage.
func (r *recovery) commit(shards int, place placement) (err error) {
	s := r.store
	var run [8]byte
	_, _ = rand.Read(run[:]) // documented never to fail
	s.manifest, s.pages = manifest{run: binary.LittleEndian.Uint64(run[:]), shards: shards}, make([][]*Page, shards)
	if s.Definitions.log, err = r.createLog(0); err != nil {
		return err
	}
	for shard := range shards {
		log, err := r.createLog(shard + 1)
		if err != nil {
			return err
		}
		s.addDisk(log)
	}
	needed := r.distribute(place)
	if err := s.Definitions.writeAll(); err != nil {
		return err
	}
	for _, d := range s.disks {
		if err := d.log.write(d.Records()); err != nil {
			return err
		}
		if err := d.log.sync(); err != nil {
			return err
		}
	}
	if err := r.fs.Sync(); err != nil {
		return err
	}
	if err := s.manifest.prepare(r.fs); err != nil {
		return err
	}
	r.made = nil
	if err := replaceManifest(r.fs); err != nil {
		return err
	}
	return r.removeGarbage(needed)
}

func (r *recovery) createLog(log int) (*logWriter, error) {
	w, err := createLog(patientFS{r.fs, r.store}, r.store.manifest.run, log)
	r.made = append(r.made, w.id.String())
	return w, err
}

// undo follows a failure. Without it, a supervisor that starts the broker again and again would fill the disk.
func (r *recovery) undo() error {
	errs := []error{r.store.abandon()}
	for _, name := range r.made {
		errs = append(errs, removeIfPresent(r.fs, name))
	}
	return errors.Join(errs...)
}

// distribute records each page in its shard's log, and returns the names of the segments in use.
func (r *recovery) distribute(place placement) map[string]bool {
	type use struct {
		file  *segmentFile
		shard int
	}
	uses, needed := make(map[use]*segment), make(map[string]bool)
	for _, p := range r.pages {
		p.segment.file.shards.Store(0)
	}
	for _, p := range r.pages {
		shard, _ := place(p.First.Queue)
		u := use{p.segment.file, shard}
		if uses[u] == nil {
			uses[u], needed[segmentName(u.file.number)] = &segment{file: u.file}, true
			u.file.shards.Add(1)
		}
		p.segment = uses[u]
		p.segment.pages++
		r.store.pages[shard] = append(r.store.pages[shard], p)
		records := r.store.disks[shard].Records()
		records.Page(p)
		records.cut() // so that damage to one costs no other
	}
	return needed
}

// removeGarbage removes the files that the new run does not need. After damage they are set aside
// instead, since a lost record may have been all that referred to one.
func (r *recovery) removeGarbage(needed map[string]bool) error {
	for _, name := range slices.Sorted(maps.Keys(r.files)) {
		var err error
		switch {
		case !ours(name) || needed[name] || name == manifestName || name == newManifestName:
		case len(r.damage) > 0:
			err = r.fs.Rename(name, asidePrefix+name)
		default:
			err = r.fs.Remove(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
