package store

import (
	"fmt"
	"hash/crc32"
)

// FormatVersion is the version of the files that this package reads and writes.
const FormatVersion = 1

const (
	versionFormat  = "warren data format %d\n"
	manifestFormat = versionFormat + "run %016x\nshards %d\nclean %t\n"
)

// manifest says which logs are the current ones. It is text, and replaced by a rename.
type manifest struct {
	// run is new at each start. It is random, so it also salts the logs' checksums.
	run    uint64
	shards int
	// clean says that every log was closed, so none can have a torn tail.
	clean bool
}

func (m manifest) String() string {
	text := fmt.Sprintf(manifestFormat, FormatVersion, m.run, m.shards, m.clean)
	return fmt.Sprintf("%schecksum %08x\n", text, crc32.ChecksumIEEE([]byte(text)))
}

func (m manifest) write(fs FS) error {
	if err := m.prepare(fs); err != nil {
		return err
	}
	return replaceManifest(fs)
}

func (m manifest) prepare(fs FS) error { return writeAfresh(fs, newManifestName, []byte(m.String())) }

func replaceManifest(fs FS) error {
	if err := fs.Rename(newManifestName, manifestName); err != nil {
		return err
	}
	return fs.Sync()
}

func readManifest(fs FS, size int64) (m manifest, _ error) {
	const longest = 4 << 10
	text, err := readFile(fs, manifestName, 0, min(size, longest), nil)
	if err != nil {
		return m, err
	}
	var version int
	if _, err := fmt.Sscanf(string(text), versionFormat, &version); err == nil && version != FormatVersion {
		return m, fmt.Errorf("%s has data format %d, and this Warren reads only format %d; use the release that wrote it, or a later one",
			fs.Path(manifestName), version, FormatVersion)
	}
	_, err = fmt.Sscanf(string(text), manifestFormat, &version, &m.run, &m.shards, &m.clean)
	if err != nil || m.String() != string(text) {
		return m, damage(fs, manifestName, "its text or its checksum is wrong")
	}
	return m, nil
}
