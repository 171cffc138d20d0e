<?xml version="1.0" encoding="UTF-8"?>
<beans xmlns="http://www.springframework.org/schema/beans"
       xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
       xmlns:rabbit="http://www.springframework.org/schema/rabbit"
       xsi:schemaLocation="
         http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
         http://www.springframework.org/schema/rabbit https://www.springframework.org/schema/rabbit/spring-rabbit.xsd">

  <!-- Starts every queue name, so that runs can share a broker. -->
  <bean id="run" class="java.util.UUID" factory-method="randomUUID"/>

  <bean id="connections" class="org.springframework.amqp.rabbit.connection.CachingConnectionFactory">
    <property name="uri" value="#{systemEnvironment['AMQP_URL']}"/>
  </bean>
  <rabbit:admin connection-factory="connections"/>
  <rabbit:template id="template" connection-factory="connections" reply-timeout="20000"/>

  <rabbit:queue id="dead" name="#{run}.dead"/>
  <rabbit:queue id="requests" name="#{run}.requests"/>

  <!-- Without value-type the TTL would be sent as a string, which is refused. -->
  <rabbit:queue id="shortLived" name="#{run}.short-lived">
    <rabbit:queue-arguments>
      <entry key="x-message-ttl" value="1000" value-type="java.lang.Integer"/>
      <entry key="x-dead-letter-exchange" value=""/>
      <entry key="x-dead-letter-routing-key" value="#{run}.dead"/>
    </rabbit:queue-arguments>
  </rabbit:queue>

  <rabbit:queue id="longLived" name="#{run}.long-lived">
    <rabbit:queue-arguments>
      <entry key="x-dead-letter-exchange" value=""/>
      <entry key="x-dead-letter-routing-key" value="#{run}.dead"/>
    </rabbit:queue-arguments>
  </rabbit:queue>

  <!-- A retry loop: what is rejected in work waits in backoff, then returns to work. -->
  <rabbit:queue id="work" name="#{run}.work">
    <rabbit:queue-arguments>
      <entry key="x-dead-letter-exchange" value=""/>
      <entry key="x-dead-letter-routing-key" value="#{run}.backoff"/>
    </rabbit:queue-arguments>
  </rabbit:queue>

  <rabbit:queue id="backoff" name="#{run}.backoff">
    <rabbit:queue-arguments>
      <entry key="x-message-ttl" value="50" value-type="java.lang.Integer"/>
      <entry key="x-dead-letter-exchange" value=""/>
      <entry key="x-dead-letter-routing-key" value="#{run}.work"/>
    </rabbit:queue-arguments>
  </rabbit:queue>
</beans>
