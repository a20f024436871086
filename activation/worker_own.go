package activation

// ownTransactionWorker is the OWN transaction mode: it calls the stored procedure for one
// message as a client would, and then records the outcome in a request of its own.
type ownTransactionWorker struct{ claimingWorker }

func (ownTransactionWorker) work(r *reader) (int, *failure) {
	ctx, cancel := r.handlerContext()
	defer cancel()
	call := r.generatedCall("_Invoke_").With("FencingToken", r.fencingToken)
	if failed := r.runOnServer(ctx, r.timeout, func() bool { return ctx.Err() != nil }, call); failed != nil {
		return 0, failed
	}

	result := batchOutputs{claimedCount: r.claimedCount}
	// The call has succeeded, so a reader that is being aborted still tries once to record that.
	if err := r.execWithRetry(r.monitor.abort, result.bind(r.call("_CompleteCall").With("FencingToken", r.fencingToken))); err != nil {
		return 0, interrupted(err)
	}
	return r.advanceBatch(result), nil
}
