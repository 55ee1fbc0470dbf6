package queue

// ReadNext returns the job at cursor, even if it is marked as started, and advances cursor.
// It returns the zero J at the end of the queue.
func (q *Queue[J]) ReadNext(cursor *Cursor) (job J) {
	for ; cursor.chunkIndex < len(q.chunks); *cursor = (Cursor{cursor.chunkIndex + 1, 0}) {
		if entries := q.chunks[cursor.chunkIndex].entries; cursor.entryIndex < len(entries) {
			q.Hint = *cursor
			cursor.entryIndex++
			return entries[cursor.entryIndex-1].job
		}
	}
	return job
}

// FindTail returns the position of the last job, or the zero Cursor if the queue is empty.
func (q *Queue[J]) FindTail() Cursor {
	for chunkIndex := len(q.chunks) - 1; chunkIndex >= 0; chunkIndex-- {
		if entryCount := len(q.chunks[chunkIndex].entries); entryCount > 0 {
			return Cursor{chunkIndex, entryCount - 1}
		}
	}
	return Cursor{}
}
