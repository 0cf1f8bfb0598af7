from rest_framework import serializers

from movies.models import Split


class ExportQuery(serializers.Serializer):
    release = serializers.CharField(required=False, help_text="Without it, the project as it stands.")
    split = serializers.ChoiceField(Split.values, required=False, help_text="Without it, every split.")
