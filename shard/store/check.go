package store

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
)

// Report is what Check found.
type Report struct {
	// Intact and Lost count persistent messages by queue. What a damaged log had is not known.
	Intact, Lost map[uint64]int64
	// Homeless counts those of queues that have no definition, because it was deleted or has been lost.
	Homeless int64
	Damage   []*DamageError
}

// Check reads all that a directory holds. With repair, and if anything is damaged, it then starts a
// new run from what is intact, and keeps the damaged files under names that start with "damaged-".
// Those include the segments of queues whose definitions have been lost.
func Check(fs FS, repair bool, restore Restorer) (*Report, error) {
	r, err := readAll(fs, false)
	if err != nil {
		return nil, err
	}
	report := &Report{Intact: r.unpaged, Lost: make(map[uint64]int64)}
	if err := r.checkPages(report); err != nil {
		return nil, err
	}
	defined, err := restore(r.store.Definitions.values())
	if err != nil {
		return nil, err
	}
	for queue, n := range report.Intact {
		if _, exists := defined[queue]; !exists {
			report.Homeless += n
			delete(report.Intact, queue)
		}
	}
	if report.Damage = r.damage; !repair || len(r.damage) == 0 {
		return report, nil
	}
	return report, repairAll(fs, defined)
}

func everywhere(uint64) (int, bool) { return 0, true }

func readAll(fs FS, write bool) (*recovery, error) {
	r, err := newRecovery(fs, slog.New(slog.DiscardHandler), true)
	if err != nil {
		return nil, err
	}
	if !r.found {
		return nil, fmt.Errorf("%s has no Warren data", fs.Path(""))
	}
	if err := r.readDefinitions(); err != nil {
		return nil, err
	}
	return r, r.readMessages(everywhere, write)
}

// checkPages reads every page, and forgets those that are damaged.
func (r *recovery) checkPages(report *Report) error {
	var contents Contents
	var intact []*Page
	for _, p := range r.pages {
		err := r.checkPresent(p)
		if err == nil {
			contents, err = p.read(r.fs, contents.payload)
		}
		if err == nil && !contents.Chunks(func(uint64, []Entry) {}) {
			err = damage(r.fs, segmentName(p.segment.file.number), "the page at byte %d makes no sense", p.offset)
		}
		d, damaged := errors.AsType[*DamageError](err)
		switch {
		case err == nil:
			report.Intact[p.First.Queue] += p.Length
			intact = append(intact, p)
		case !damaged:
			return err
		default:
			report.Lost[p.First.Queue] += p.Length
			if len(r.damage) == 0 || *r.damage[len(r.damage)-1] != *d {
				r.damage = append(r.damage, d)
			}
		}
	}
	r.pages = intact
	return nil
}

func repairAll(fs FS, defined map[uint64]int) error {
	r, err := readAll(fs, true)
	if err != nil {
		return err
	}
	if err := r.repair(defined); err != nil {
		return errors.Join(err, r.undo())
	}
	return r.store.Close()
}

func (r *recovery) repair(defined map[uint64]int) error {
	if err := r.checkPages(&Report{Intact: r.unpaged, Lost: r.unpaged}); err != nil {
		return err
	}
	r.pages = slices.DeleteFunc(r.pages, func(p *Page) bool {
		_, exists := defined[p.First.Queue]
		return !exists
	})
	if err := r.copyDamaged(); err != nil {
		return err
	}
	// Once there are logs of two runs, a lost manifest can no longer be inferred.
	if err := r.manifest.write(r.fs); err != nil {
		return err
	}
	return r.commit(1, everywhere)
}

// copyDamaged sets aside copies, since a segment may have intact pages too, and a
// repair that is cut short must find the files again.
func (r *recovery) copyDamaged() error {
	copied := make(map[string]bool)
	for _, d := range r.damage {
		size, exists := r.files[d.name]
		if !exists || copied[d.name] {
			continue
		}
		copied[d.name] = true
		data, err := readFile(r.fs, d.name, 0, size, nil)
		if err != nil {
			return err
		}
		if err := writeAfresh(r.fs, asidePrefix+d.name, data); err != nil {
			return err
		}
	}
	return r.fs.Sync()
}
