from django.urls import path

from annotation.queue import leases
from pipeline.api import following, held_tasks, movies, tasks, threads

urlpatterns = [
    path("projects/<slug:slug>/vocabulary", tasks.vocabulary),
    path("projects/<slug:slug>/answers", tasks.answers),
    path("projects/<slug:slug>/tasks/next", tasks.next_task),
    path("projects/<slug:slug>/tasks/check", tasks.check_task),
    path("projects/<slug:slug>/tasks/unchanged", held_tasks.unchanged_tasks),
    path("projects/<slug:slug>/tasks/follow", following.follow_box),
    path("projects/<slug:slug>/tasks/resume", tasks.resume_task),
    path("projects/<slug:slug>/tasks/renew", tasks.change_leases, {"change": leases.renew}),
    path("projects/<slug:slug>/tasks/release", tasks.change_leases, {"change": leases.release}),
    path("projects/<slug:slug>/tasks/skip", tasks.change_leases, {"change": leases.skip}),
    path("projects/<slug:slug>/threads", threads.Threads.as_view()),
    path("projects/<slug:slug>/threads/<int:thread_id>", threads.OneThread.as_view()),
    path("projects/<slug:slug>/threads/<int:thread_id>/read", threads.read_thread),
    path("projects/<slug:slug>/threads/<int:thread_id>/messages", threads.write),
    path("projects/<slug:slug>/threads/<int:thread_id>/guide", threads.add_to_guide),
    path("projects/<slug:slug>/movies", movies.Movies.as_view()),
    path("projects/<slug:slug>/movies/<int:movie_id>", movies.OneMovie.as_view()),
    path("projects/<slug:slug>/uploads", movies.Uploads.as_view()),
    path("projects/<slug:slug>/uploads/<uuid:upload_id>", movies.OneUpload.as_view()),
]
