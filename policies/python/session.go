package python

import (
	"fmt"
	"maps"
	"slices"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/internal/suggest"
	"schedlab/policies/binding"
)

// queueName is the attribute of s whose jobs the prefetched queries refer to.
const queueName = "queue"

// handlesPerRoundTrip is the number of handles whose transfer costs about as much as one round trip.
const handlesPerRoundTrip = 64

// A session records the state that one child process has received, builds the calls, and serves the child's requests.
type session struct {
	codec *codec
	// replicas contains the lists that the child has read.
	replicas []*listReplica
	// usesFits and usesEarliest are set once the child has invoked that method. Its results are then prefetched.
	usesFits, usesEarliest bool
	// isSynchronous disables prefetching, so that the child sends each method call when it occurs.
	isSynchronous bool

	// scheduler is s, or nil if the function of the current call has no such parameter.
	scheduler binding.Scheduler
	// prefetchDelay is the number of replies until the next reply that lists the fitting jobs. It bounds the cost of
	// sending a long list after each decision.
	prefetchDelay int
	thread        starlark.Thread
}

// buildCall returns the message that calls the child's function with args.
func (s *session) buildCall(args starlark.Tuple) *hostMessage {
	s.codec.releaseTransientHandles()
	s.scheduler, _ = args[0].(binding.Scheduler)
	message := &hostMessage{Op: opCall, Args: s.codec.encodeValue(args)}
	if s.scheduler == nil {
		return message
	}
	for _, replica := range s.replicas {
		objects, _ := s.readList(replica.name)
		if change, hasChanged := replica.synchronizeWith(objects); hasChanged {
			message.Changes = append(message.Changes, change)
		}
		message.Updated = replica.appendUpdates(message.Updated)
	}
	s.prefetchDelay = 0
	s.addPrefetchedResults(message)
	return message
}

// buildListCall returns the message that calls the child's function with each of elements, and lastArg.
func (s *session) buildListCall(listName string, elements []starlark.Value, lastArg starlark.Value) *hostMessage {
	message := s.buildCall(starlark.Tuple{lastArg})
	message.ForEach = listName
	if change, hasChanged := s.getOrCreateReplica(listName).synchronizeWith(starlark.Tuple(elements)); hasChanged {
		message.Changes = []listChange{change}
	}
	return message
}

// readList returns the attribute name of s if it is a list. Otherwise it returns an empty list and false.
func (s *session) readList(name string) (objects starlark.Indexable, isList bool) {
	if viewer, isViewer := s.scheduler.(binding.QueueViewer); isViewer && name == queueName {
		return viewer.ViewQueue(), true
	}
	attributeValue, _ := s.scheduler.Attr(name) // An attribute that has an error is not a list.
	if objectList, isList := attributeValue.(*starlark.List); isList {
		return objectList, true
	}
	return starlark.Tuple{}, false
}

func (s *session) findReplica(name string) *listReplica {
	for _, replica := range s.replicas {
		if replica.name == name {
			return replica
		}
	}
	return nil
}

func (s *session) getOrCreateReplica(name string) *listReplica {
	if s.findReplica(name) == nil {
		s.replicas = append(s.replicas, newListReplica(name, s.codec))
	}
	return s.findReplica(name)
}

// addPrefetchedResults adds the results of s.fits and s.earliest to message, if they have no side effects.
func (s *session) addPrefetchedResults(message *hostMessage) {
	prefetcher, isPrefetcher := s.scheduler.(binding.QueryPrefetcher)
	queue := s.findReplica(queueName)
	if !isPrefetcher || queue == nil || !s.usesFits || s.isSynchronous || !prefetcher.CanPrefetch() {
		return
	}
	if s.prefetchDelay > 0 {
		s.prefetchDelay--
		return
	}
	message.Fitting = listFittingHandles(prefetcher, queue)
	s.prefetchDelay = len(message.Fitting) / handlesPerRoundTrip
	if !s.usesEarliest {
		return
	}
	head, startTime := prefetcher.FindBlockedHead()
	headHandle, isQueued := queue.handleByObject[head]
	if !isQueued {
		return
	}
	message.Earliest = &earliestStart{Job: headHandle, At: s.codec.encodeValue(sandbox.ConvertToSeconds(startTime))}
	if len(message.Fitting) > 0 {
		prefetcher.InspectWithReservation(head, startTime, func() {
			message.Earliest.Fitting = listFittingHandles(prefetcher, queue)
		})
	}
}

func listFittingHandles(prefetcher binding.QueryPrefetcher, queue *listReplica) []int {
	handles := []int{}
	prefetcher.VisitFittingJobs(func(job binding.Object) {
		// A job that this pass has requeued is not in s.queue.
		if handle, isQueued := queue.handleByObject[job]; isQueued {
			handles = append(handles, handle)
		}
	})
	return handles
}

// answerRequest returns the reply to request, whose op is not a result, an error or a notification.
func (s *session) answerRequest(request *childMessage) (*hostMessage, error) {
	switch {
	case request.Op == opGet:
		return s.answerGet(request)
	case request.Op == opInvoke:
		return s.answerInvoke(request)
	case request.Op == opSeconds && len(request.Args) == 1:
		arg, err := s.codec.decodeValue(request.Args[0])
		if err != nil {
			return nil, err
		}
		duration, err := sandbox.ConvertToTime(arg)
		return &hostMessage{Value: s.codec.encodeValue(sandbox.ConvertToSeconds(duration))}, err
	}
	return nil, fmt.Errorf("invalid request with op %.40q and %d args", request.Op, len(request.Args))
}

func (s *session) answerGet(request *childMessage) (*hostMessage, error) {
	if request.Object == schedulerHandle && s.scheduler != nil {
		if objects, isList := s.readList(request.Name); isList {
			replica := s.getOrCreateReplica(request.Name)
			replica.synchronizeWith(objects)
			return &hostMessage{Value: replica.encodeElements()}, nil
		}
	}
	attributeValue, err := s.getAttribute(request.Object, request.Name)
	if err != nil {
		return nil, err
	}
	if _, isMethod := attributeValue.(starlark.Callable); isMethod {
		return &hostMessage{IsMethod: true}, nil
	}
	return &hostMessage{Value: s.codec.encodeValue(attributeValue)}, nil
}

func (s *session) answerInvoke(request *childMessage) (*hostMessage, error) {
	returnValue, err := s.invokeMethod(request)
	if err != nil {
		return nil, err
	}
	reply := &hostMessage{Value: s.codec.encodeValue(returnValue)}
	reply.Updated = append(reply.Updated, s.codec.appendUpdate(nil, s.scheduler, schedulerHandle))
	for _, replica := range s.replicas {
		reply.Updated = replica.appendUpdates(reply.Updated)
	}
	s.addPrefetchedResults(reply)
	return reply, nil
}

func (s *session) getAttribute(handle int, name string) (starlark.Value, error) {
	object, err := s.codec.findObject(handle)
	if err != nil {
		return nil, err
	}
	attributeValue, err := object.Attr(name)
	if attributeValue == nil && err == nil {
		err = suggest.NewUnknownNameError(object.Type()+" attribute", name, object.AttrNames())
	}
	return attributeValue, err
}

// invokeMethod calls the method of s that request names.
func (s *session) invokeMethod(request *childMessage) (starlark.Value, error) {
	method, err := s.getAttribute(schedulerHandle, request.Name)
	if err != nil {
		return nil, err
	}
	args, err := s.codec.decodeValues(request.Args)
	if err != nil {
		return nil, err
	}
	var kwargs []starlark.Tuple
	for _, name := range slices.Sorted(maps.Keys(request.Kwargs)) {
		arg, err := s.codec.decodeValue(request.Kwargs[name])
		if err != nil {
			return nil, err
		}
		kwargs = append(kwargs, starlark.Tuple{starlark.String(name), arg})
	}
	s.usesFits = s.usesFits || request.Name == "fits"
	s.usesEarliest = s.usesEarliest || request.Name == "earliest"
	return starlark.Call(&s.thread, method, args, kwargs)
}
