"""The Django admin, for a lab lead. Models that are not listed here change only through the pipeline."""

from django.apps import apps
from django.contrib import admin
from django.contrib.auth.models import Group, User

from frontend.admin import accounts, audit, jobs, labels, movies, projects, runs
from jobs.models import Job
from movies.models import Movie
from projects.models import AuditEntry, Invitation, Label, LabelGroup, Membership, Project
from training.models import Run

admin.site.site_title = admin.site.site_header = "Tercet admin"
admin.site.index_title = "Admin"
apps.get_app_config("auth").verbose_name = "Accounts"

admin.site.register(Project, projects.ProjectAdmin)
admin.site.register(Movie, movies.MovieAdmin)
admin.site.register(Label, labels.LabelAdmin)
admin.site.register(LabelGroup, labels.LabelGroupAdmin)
admin.site.register(Membership, accounts.MembershipAdmin)
admin.site.register(Invitation, accounts.InvitationAdmin)
admin.site.register(AuditEntry, audit.AuditAdmin)
admin.site.register(Job, jobs.JobAdmin)
admin.site.register(Run, runs.RunAdmin)
admin.site.unregister([User, Group])  # importing UserAdmin registered them
admin.site.register(User, accounts.AccountAdmin)
