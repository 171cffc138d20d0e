package store

import (
	"fmt"
	"strconv"
	"strings"
)

// No name that a client chooses is ever part of a file's.
const (
	manifestName    = "manifest"
	newManifestName = "manifest.new"
	logPrefix       = "log-"
	segmentPrefix   = "segment-"
	// asidePrefix marks what a repair has set aside. Warren never reads or removes such files.
	asidePrefix = "damaged-"

	logFormat = logPrefix + "%016x-%d-%d"
)

// logID names one file of a log. Log 0 has the definitions, and log i+1 shard i's messages.
type logID struct {
	run        uint64
	log        int
	generation uint32
}

func (id logID) String() string { return fmt.Sprintf(logFormat, id.run, id.log, id.generation) }

func parseLogName(name string) (id logID, ok bool) {
	_, err := fmt.Sscanf(name, logFormat, &id.run, &id.log, &id.generation)
	return id, err == nil && id.String() == name
}

func segmentName(number uint64) string { return fmt.Sprintf(segmentPrefix+"%08d", number) }

func parseSegmentName(name string) (number uint64, ok bool) {
	digits, _ := strings.CutPrefix(name, segmentPrefix)
	number, err := strconv.ParseUint(digits, 10, 64)
	return number, err == nil && segmentName(number) == name
}

// ours reports whether the store made a file.
func ours(name string) bool {
	_, log := parseLogName(name)
	_, segment := parseSegmentName(name)
	return log || segment || name == manifestName || name == newManifestName
}
