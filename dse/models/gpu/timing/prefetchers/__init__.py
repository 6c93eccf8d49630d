"""The prefetchers, one to a module, and the paths that their requests take.

The clock knows only `timing.prefetcher`, which passes its events on to the one that is fitted.
"""
