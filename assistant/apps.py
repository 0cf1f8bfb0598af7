from django.apps import AppConfig


class AssistantConfig(AppConfig):
    name = "assistant"

    def ready(self) -> None:
        from assistant import questions
        from pipeline.models import movie_requeued, work_wanted

        work_wanted.connect(questions.provide_work)
        movie_requeued.connect(questions.notice_movie)
