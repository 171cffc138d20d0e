package conf

import (
	"math"

	"github.com/warrenmq/warren"
)

// defaultPagingRatio is the share of the memory watermark at which RabbitMQ 3 begins to page. It
// leaves the other half for what Warren's budget does not count: connections, queues and garbage.
const defaultPagingRatio = 0.5

func (r *reader) thresholds(o *warren.Options, memory func() (uint64, error)) {
	if total, set := r.size("total_memory_available_override_value", 1, math.MaxInt64); set {
		memory = func() (uint64, error) { return uint64(total), nil }
	}
	if watermark, set := r.threshold("vm_memory_high_watermark", 1, memory); set {
		ratio, set := r.ratio("vm_memory_high_watermark_paging_ratio", 0, 1)
		if !set {
			ratio = defaultPagingRatio
		}
		o.Memory = max(warren.MinMemory, int64(float64(watermark)*ratio))
	} else if s, set := r.take("vm_memory_high_watermark_paging_ratio"); set {
		r.ignored = append(r.ignored, s.key)
	}
	if free, set := r.threshold("disk_free_limit", 1000, memory); set {
		o.MinFreeDisk = max(1, free) // 0 would mean the default
	}
}

// threshold reads KEY.absolute or else KEY.relative, which is a multiple of the memory, for disks too.
func (r *reader) threshold(key string, mostRelative float64, memory func() (uint64, error)) (_ int64, set bool) {
	s, _ := r.peek(key + ".relative")
	multiple, relative := r.ratio(s.key, 0, mostRelative)
	if bytes, absolute := r.size(key+".absolute", 0, 1<<60); absolute || !relative {
		return bytes, absolute
	}
	total, err := memory()
	if err != nil {
		r.fail(s, "cannot tell how much memory there is: %w", err)
	}
	return int64(multiple * float64(total)), true
}
