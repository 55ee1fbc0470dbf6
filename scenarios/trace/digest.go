package trace

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"encoding/json"
	"strings"

	"schedlab/sim"
)

// digestSeparator separates the checksums in a digest.
const digestSeparator = "-"

// Digest identifies the trace in a recording. It consists of three hexadecimal checksums: of the jobs' common fields,
// of all other simulation inputs from the trace, and of the text. It is computed on the first call.
func (l *Log) Digest() string { return l.getRunDigest() + digestSeparator + l.textChecksum }

// RunDigest returns Digest without the text checksum, so it is equal for files that produce the same run.
func (l *Log) RunDigest() string { return l.getRunDigest() }

// MatchesDigest reports whether the trace matches digest: either the text checksum is equal, regardless of parser
// changes, or RunDigest is equal. In a format 1 recording, digest contains only the first checksum.
func (l *Log) MatchesDigest(digest string) bool {
	checksums := strings.Split(digest, digestSeparator)
	if len(checksums) == 1 {
		return strings.HasPrefix(l.RunDigest(), digest+digestSeparator)
	}
	return checksums[len(checksums)-1] == l.textChecksum || strings.HasPrefix(digest, l.RunDigest()+digestSeparator)
}

// hashJobs hashes prefix, followed by the common fields of every job. Recordings store the hash, so the encoding must
// not change.
func (l *Log) hashJobs(prefix string) string {
	hash := sha256.New()
	buffer := []byte(prefix)
	var job sim.Job
	for i := range l.Rows {
		l.FillJob(&job, &l.Rows[i])
		for _, number := range [...]sim.Time{
			job.Submit, job.Runtime, job.Limit, job.TraceRecord.Start, sim.Time(job.Nodes), sim.Seconds(job.Priority),
		} {
			buffer = binary.AppendVarint(buffer, int64(number))
		}
		for _, label := range [...]string{job.ID, job.User, job.Name, l.Partition(&l.Rows[i])} {
			buffer = append(append(buffer, label...), 0)
		}
		hash.Write(buffer)
		buffer = buffer[:0]
	}
	return hex.EncodeToString(hash.Sum(nil)[:16])
}

// hashMachineAndDetails hashes the machine configuration, including keys derived from the trace, and each job's Detail.
func (l *Log) hashMachineAndDetails() string {
	hash := sha256.New()
	hash.Write([]byte(l.Machine.FormatTOML()))
	encoder := json.NewEncoder(hash)
	for i := range l.Rows {
		// For a sheet, hashJobs hashes the text, which includes the details.
		if detail := l.Extra(&l.Rows[i]).Detail; detail != nil && l.Format != CSV {
			_ = encoder.Encode([]any{i, detail}) // encoding a Detail cannot fail
		}
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}
