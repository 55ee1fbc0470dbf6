package container

import "slices"

const (
	arrayPageShift = 6
	arrayPageSize  = 1 << arrayPageShift
	// minReleaseInterval is the minimum number of removals between two scans for unused pages.
	minReleaseInterval = 4096
)

// A PagedArray is a growable array with copy-on-write pages: a clone uses memory only for the pages that it modifies.
// Elements do not move when the array grows. The zero PagedArray is empty.
type PagedArray[T any] struct {
	// UnshareElement, if not nil, is called for each element of a copied page, to clone the memory that it refers to.
	UnshareElement func(element *T)

	pages []arrayPage[T]
	// zeroPage replaces the released pages. It is never modified.
	zeroPage *[arrayPageSize]T
	length   int32
	// removalCount is the number of calls of RecordRemoval since the last scan for unused pages.
	removalCount int32
}

type arrayPage[T any] struct {
	elements *[arrayPageSize]T
	isShared bool
}

// Len returns the number of elements.
func (a *PagedArray[T]) Len() int32 { return a.length }

// AppendZero adds a zero element, and returns its index.
func (a *PagedArray[T]) AppendZero() int32 {
	if a.length%arrayPageSize == 0 {
		a.pages = append(a.pages, arrayPage[T]{elements: new([arrayPageSize]T)})
	}
	a.length++
	return a.length - 1
}

// GetReadOnly returns the element at index, which the caller must not modify. The pointer may not reflect the changes
// made through a later GetMutable.
func (a *PagedArray[T]) GetReadOnly(index int32) *T {
	return &a.pages[index>>arrayPageShift].elements[index&(arrayPageSize-1)]
}

// GetMutable returns the element at index. The pointer is valid until the next Clone or ReleaseUnusedPages.
func (a *PagedArray[T]) GetMutable(index int32) *T {
	page := &a.pages[index>>arrayPageShift]
	if page.isShared {
		a.unsharePage(page)
	}
	return &page.elements[index&(arrayPageSize-1)]
}

//go:noinline
func (a *PagedArray[T]) unsharePage(page *arrayPage[T]) {
	*page = arrayPage[T]{elements: new(*page.elements)}
	if a.UnshareElement != nil {
		for i := range page.elements {
			a.UnshareElement(&page.elements[i])
		}
	}
}

// Clone returns an independent copy, in time proportional to the page count.
func (a *PagedArray[T]) Clone() PagedArray[T] {
	for i := range a.pages {
		if !a.pages[i].isShared { // An array that has not changed since its last Clone is only read.
			a.pages[i].isShared = true
		}
	}
	arrayCopy := *a
	arrayCopy.pages = slices.Clone(a.pages)
	return arrayCopy
}

// RecordRemoval records that an element has become unused, for IsReleaseDue.
func (a *PagedArray[T]) RecordRemoval() { a.removalCount++ }

// IsReleaseDue reports whether there have been enough removals to amortize the cost of ReleaseUnusedPages.
func (a *PagedArray[T]) IsReleaseDue() bool { return a.removalCount >= minReleaseInterval+a.length/32 }

// ReleaseUnusedPages frees each page in which no element satisfies isUsed. The elements of such a page become zero.
func (a *PagedArray[T]) ReleaseUnusedPages(isUsed func(element *T) bool) {
	a.removalCount = 0
	if a.zeroPage == nil {
		a.zeroPage = new([arrayPageSize]T)
	}
	for i := range a.pages {
		if page := &a.pages[i]; page.elements != a.zeroPage && !page.containsFunc(isUsed) {
			*page = arrayPage[T]{elements: a.zeroPage, isShared: true}
		}
	}
}

func (p *arrayPage[T]) containsFunc(isMatch func(element *T) bool) bool {
	for i := range p.elements {
		if isMatch(&p.elements[i]) {
			return true
		}
	}
	return false
}
