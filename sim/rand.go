package sim

import "math/bits"

// Rand is a SplitMix64 random stream. It is a plain value, so assignment clones it.
type Rand struct{ state uint64 }

// NewRandStream derives a stream from seed and name. Streams with different names are independent.
func NewRandStream(seed uint64, name string) Rand {
	stream := Rand{seed}
	for i := range len(name) {
		stream = stream.Fork(uint64(name[i]))
	}
	return stream
}

// Fork returns the child stream with the given index. It does not advance r.
func (r Rand) Fork(index uint64) Rand {
	child := Rand{r.Uint64() ^ index*0xd1342543de82ef95}
	return Rand{child.Uint64()}
}

// Uint64 returns 64 random bits.
func (r *Rand) Uint64() uint64 {
	r.state += 0x9e3779b97f4a7c15
	mixedBits := r.state
	mixedBits = (mixedBits ^ mixedBits>>30) * 0xbf58476d1ce4e5b9
	mixedBits = (mixedBits ^ mixedBits>>27) * 0x94d049bb133111eb
	return mixedBits ^ mixedBits>>31
}

// Float returns a uniform sample from the open interval (0, 1).
func (r *Rand) Float() float64 { return (float64(r.Uint64()>>12) + 0.5) / (1 << 52) }

// IntN returns a uniform sample from [0, upperBound).
func (r *Rand) IntN(upperBound int) int {
	highWord, _ := bits.Mul64(r.Uint64(), uint64(upperBound))
	return int(highWord)
}
