// Package container provides generic data structures that are cheap to clone.
package container

import (
	"iter"
	"slices"
)

const pageSize = 512

// An AppendLog is an append-only list. Clones share its full pages, so Clone runs in constant time. The zero AppendLog
// is empty.
type AppendLog[T any] struct {
	lastFullPage *page[T]
	currentPage  []T
	length       int
}

type page[T any] struct {
	entries  []T
	previous *page[T]
}

// Len returns the number of entries.
func (l *AppendLog[T]) Len() int { return l.length }

// Append adds entry at the end.
func (l *AppendLog[T]) Append(entry T) {
	if len(l.currentPage) == pageSize {
		l.lastFullPage = &page[T]{entries: l.currentPage, previous: l.lastFullPage}
		l.currentPage = make([]T, 0, pageSize)
	}
	l.currentPage = append(l.currentPage, entry)
	l.length++
}

// ListPages yields the entries in slices, newest slice first. The caller must not modify them.
func (l *AppendLog[T]) ListPages() iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		logPage := &page[T]{entries: l.currentPage, previous: l.lastFullPage}
		for logPage != nil && yield(logPage.entries) {
			logPage = logPage.previous
		}
	}
}

// Backward yields the entries, newest first.
func (l *AppendLog[T]) Backward() iter.Seq[T] {
	return func(yield func(T) bool) {
		for entries := range l.ListPages() {
			for _, entry := range slices.Backward(entries) {
				if !yield(entry) {
					return
				}
			}
		}
	}
}

// Clone returns an independent copy. The current page is clipped, so the clone's first Append reallocates it.
func (l *AppendLog[T]) Clone() AppendLog[T] {
	return AppendLog[T]{lastFullPage: l.lastFullPage, currentPage: slices.Clip(l.currentPage), length: l.length}
}
